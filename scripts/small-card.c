// With this in LD_PRELOAD, any GPU reports the limits of an RTX 2070 to that one process: it gets
// the sm_70 PTX, 64 KB of shared memory, and plans for a small L2 and slow doubles.
#define _GNU_SOURCE
#include <dlfcn.h>

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    int (*real)(int *, int, int) = dlsym(RTLD_NEXT, "cuDeviceGetAttribute");
    int code = real(value, attribute, device);
    switch (attribute) {
    case 38: *value = 4 << 20; break;  // L2, in bytes
    case 75: *value = 7; break;        // compute capability: major
    case 76: *value = 5; break;        // and minor
    case 87: *value = 32; break;       // how many times slower f64 is than f32
    case 97: *value = 64 << 10; break; // the shared memory of a block, in bytes
    }
    return code;
}
