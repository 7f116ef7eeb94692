// Kernels as a user of CUDA C++ has them. `compile.sh` makes `nvcc.ptx` from this.

extern "C" __global__ void axpy(float a, const float* x, float* y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}

struct Stamp {
    double step;
    unsigned width, height;
};

// Each block writes its threads' numbers in reverse. It has three axes, a struct, a byte and dynamic shared memory.
extern "C" __global__ void reverse(Stamp stamp, unsigned char start, double* out) {
    extern __shared__ unsigned numbers[];
    unsigned size = blockDim.x * blockDim.y * blockDim.z;
    unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    unsigned block = (blockIdx.z * stamp.height + blockIdx.y) * stamp.width + blockIdx.x;
    numbers[thread] = block * size + thread;
    __syncthreads();
    out[block * size + thread] = start + stamp.step * numbers[size - 1 - thread];
}
