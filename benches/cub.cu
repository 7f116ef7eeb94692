// CUB on the `block`, `axpy` and `sum` workloads.
#include "timing.cuh"

#include <cub/cub.cuh>

constexpr int THREADS = 256;

// `BlockReduce` gives its result to thread 0 alone. With EVERYONE, the others get it too, as they
// do from Warpwise's `reduce`.
template <cub::BlockReduceAlgorithm HOW, bool EVERYONE>
__global__ void block_sums(unsigned rounds, const float *x, float *out) {
    using Reduce = cub::BlockReduce<float, THREADS, HOW>;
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

    // The same times stand against each of our rows in `names`.
    auto blocks = [&](std::initializer_list<std::string> names, const char *peer, auto kernel) {
        double once = median([&] { kernel<<<(1 << 26) / THREADS, THREADS>>>(1, x, z); });
        double repeated = median([&] { kernel<<<(1 << 20) / THREADS, THREADS>>>(64, x, z); });
        for (const std::string &name : names) {
            row(name + " 2^26", peer, once);
            row(name + " 2^20 x64", peer, repeated);
        }
    };
    constexpr auto DEFAULT = cub::BLOCK_REDUCE_WARP_REDUCTIONS, RAKING = cub::BLOCK_REDUCE_RAKING,
                   COMMUTATIVE = cub::BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY;
    blocks({"block reduce"}, "cub", block_sums<DEFAULT, true>);
    blocks({"block reduce"}, "cub_raking", block_sums<RAKING, true>);
    blocks({"block reduce"}, "cub_raking_commutative", block_sums<COMMUTATIVE, true>);
    blocks({"block reduce_to_first"}, "cub", block_sums<DEFAULT, false>);
    blocks({"block reduce_to_first"}, "cub_raking", block_sums<RAKING, false>);
    blocks({"block reduce_to_first"}, "cub_raking_commutative", block_sums<COMMUTATIVE, false>);
    blocks({"block scan", "block scan, indexed"}, "cub_raking", block_scans<cub::BLOCK_SCAN_RAKING>);
    blocks({"block scan", "block scan, indexed"}, "cub_warp_scans", block_scans<cub::BLOCK_SCAN_WARP_SCANS>);

    report("axpy 2^28", "cub", [&] {
        check(cub::DeviceTransform::Transform(cuda::std::make_tuple(x, y), z, len, Axpy()));
    });
    size_t bytes = 0;
    check(cub::DeviceReduce::Sum(nullptr, bytes, x, z, int(len)));
    char *scratch = allocate<char>(bytes);
    report("sum 16384^2 axis None", "cub", [&] { check(cub::DeviceReduce::Sum(scratch, bytes, x, z, int(len))); });
}
