// The `atomic` workloads in CUDA C++: libcu++'s `atomic_ref`, and `atomicAdd` where it exists.
#include "timing.cuh"

#include <cuda_fp16.h>
#include <cuda/atomic>

template <class T> using Ref = cuda::atomic_ref<T, cuda::thread_scope_device>;

struct RefAdd {
    template <class T> __device__ void operator()(T &cell, unsigned) const {
        Ref<T>(cell).fetch_add(T(1), cuda::memory_order_relaxed);
    }
};

struct BuiltinAdd {
    template <class T> __device__ void operator()(T &cell, unsigned) const { atomicAdd(&cell, T(1)); }
};

struct RefMax {
    __device__ void operator()(float &cell, unsigned value) const {
        Ref<float>(cell).fetch_max(float(value), cuda::memory_order_relaxed);
    }
};

template <class T, class Op> __global__ void apply(unsigned rounds, unsigned mask, T *cells) {
    unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
    for (unsigned round = 0; round < rounds; round++) {
        unsigned mixed = thread + round * 0x00010020;
        Op()(cells[mixed & mask], mixed * 0x9e3779b1 >> 8);
    }
}

template <class T, class Op> void rows(const std::string &name, const char *peer) {
    struct {
        const char *name;
        unsigned threads, cells;
    } loads[] = {{" spread", 1 << 22, 1 << 22}, {" contended", 1 << 15, 256}};
    for (auto load : loads) {
        T *cells = allocate<T>(load.cells);
        report("atomic " + name + load.name, peer, [&] {
            check(cudaMemsetAsync(cells, 0, load.cells * sizeof(T)));
            apply<T, Op><<<load.threads / 256, 256>>>(16, load.cells - 1, cells);
        });
        check(cudaFree(cells));
    }
}

int main() {
    rows<float, RefAdd>("f32 add", "atomic_ref");
    rows<float, BuiltinAdd>("f32 add", "atomicAdd");
    rows<double, RefAdd>("f64 add", "atomic_ref");
    rows<double, BuiltinAdd>("f64 add", "atomicAdd");
    rows<__half, BuiltinAdd>("f16 add", "atomicAdd");
    rows<unsigned, RefAdd>("u32 add", "atomic_ref");
    rows<unsigned, BuiltinAdd>("u32 add", "atomicAdd");
    rows<unsigned char, RefAdd>("u8 add", "atomic_ref");
    rows<float, RefMax>("f32 max", "atomic_ref");
}
