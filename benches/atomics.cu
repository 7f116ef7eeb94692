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

// The bytes from one place to the next. A few cells take as long as the busiest slice of the L2
// cache does, and their address decides how they fall over the slices. So a row is the mean over
// several places, the same ones as in `host/cli/bench/atomics.rs`.
constexpr size_t PLACE_STEP = 4096 + 256;

template <class T, class Op> void rows(const std::string &name, const char *peer) {
    struct {
        const char *name;
        unsigned threads, cells, places;
    } loads[] = {{" spread", 1 << 22, 1 << 22, 1}, {" contended", 1 << 15, 256, 16}};
    for (auto load : loads) {
        size_t stride = std::max<size_t>(PLACE_STEP / sizeof(T), load.cells);
        T *cells = allocate<T>(load.places * stride);
        double all_places = median([&] {
            check(cudaMemsetAsync(cells, 0, load.places * stride * sizeof(T)));
            for (unsigned place = 0; place < load.places; place++) {
                apply<T, Op><<<load.threads / 256, 256>>>(16, load.cells - 1, cells + place * stride);
            }
        });
        row("atomic " + name + load.name, peer, all_places / load.places);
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
