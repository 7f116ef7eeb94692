// CUB on the `block`, `axpy` and `sum` workloads.
#include "timing.cuh"

#include <cub/cub.cuh>

constexpr int THREADS = 256;

// `BlockReduce` gives its result to thread 0 alone. With EVERYONE, the others get it too, as they
// do from Warpwise's `reduce`.
template <bool EVERYONE> __global__ void block_sums(unsigned rounds, const float *x, float *out) {
    using Reduce = cub::BlockReduce<float, THREADS>;
    __shared__ typename Reduce::TempStorage storage;
    __shared__ float result;
    size_t index = size_t(blockIdx.x) * THREADS + threadIdx.x;
    float mine = x[index], total = 0;
    for (unsigned round = 0; round < rounds; round++) {
        float sum = Reduce(storage).Sum(mine + float(round));
        if (EVERYONE && threadIdx.x == 0) result = sum;
        __syncthreads();
        total += EVERYONE ? result : sum;
    }
    out[index] = total;
}

template <cub::BlockScanAlgorithm HOW> __global__ void block_scans(unsigned rounds, const float *x, float *out) {
    using Scan = cub::BlockScan<float, THREADS, HOW>;
    __shared__ typename Scan::TempStorage storage;
    size_t index = size_t(blockIdx.x) * THREADS + threadIdx.x;
    float mine = x[index], total = 0;
    for (unsigned round = 0; round < rounds; round++) {
        float sum;
        Scan(storage).InclusiveSum(mine + float(round), sum);
        __syncthreads();
        total += sum;
    }
    out[index] = total;
}

struct Axpy {
    __device__ float operator()(float x, float y) const { return 2 * x + y; }
};

int main() {
    const size_t len = size_t(1) << 28;
    float *x = uniform(len), *y = uniform(len), *z = allocate<float>(len);

    auto blocks = [&](const std::string &name, const char *peer, auto kernel) {
        report(name + " 2^26", peer, [&] { kernel<<<(1 << 26) / THREADS, THREADS>>>(1, x, z); });
        report(name + " 2^20 x64", peer, [&] { kernel<<<(1 << 20) / THREADS, THREADS>>>(64, x, z); });
    };
    blocks("block reduce", "cub", block_sums<true>);
    blocks("block reduce_to_first", "cub", block_sums<false>);
    for (const char *name : {"block scan", "block scan, indexed"}) {
        blocks(name, "cub_raking", block_scans<cub::BLOCK_SCAN_RAKING>);
        blocks(name, "cub_warp_scans", block_scans<cub::BLOCK_SCAN_WARP_SCANS>);
    }

    report("axpy 2^28", "cub", [&] {
        check(cub::DeviceTransform::Transform(cuda::std::make_tuple(x, y), z, len, Axpy()));
    });
    size_t bytes = 0;
    check(cub::DeviceReduce::Sum(nullptr, bytes, x, z, int(len)));
    char *scratch = allocate<char>(bytes);
    report("sum 16384^2 axis None", "cub", [&] { check(cub::DeviceReduce::Sum(scratch, bytes, x, z, int(len))); });
}
