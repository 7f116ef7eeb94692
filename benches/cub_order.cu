// CUB's scans, selections and sorts, on the workloads of those names. Its scratch memory and its
// results are allocated outside the timing, and its selection leaves the count on the device.
#include "timing.cuh"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <cub/device/device_select.cuh>

constexpr int MOST = 1 << 28, MOST_KEYS = 1 << 26;

__global__ void below_half(const float *values, bool *flags) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    flags[i] = values[i] < 0.5f;
}

// `count` multiples of `step`, and then `last`.
__global__ void count_up(int *out, int count, int step, int last) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i <= count) out[i] = i < count ? i * step : last;
}

// `call` takes CUB's two arguments for scratch memory.
template <class Call> void with_scratch(const std::string &workload, Call call) {
    size_t bytes = 0;
    check(call(nullptr, bytes));
    char *scratch = allocate<char>(bytes);
    report(workload, "cub", [&] { check(call(scratch, bytes)); });
    check(cudaFree(scratch));
}

#define CUB(workload, function, ...) \
    with_scratch(workload, [&](void *scratch, size_t &bytes) { return cub::function(scratch, bytes, __VA_ARGS__); })

int main() {
    float *x = uniform(MOST), *y = allocate<float>(MOST);
    bool *flags = allocate<bool>(MOST);
    int *numbers = allocate<int>(MOST_KEYS + 1), *order = allocate<int>(MOST_KEYS);
    auto number = [&](int count, int step, int last) { count_up<<<count / 256 + 1, 256>>>(numbers, count, step, last); };
    auto named = [](const char *name, int bits) { return name + (" f32 2^" + std::to_string(bits)); };

    below_half<<<MOST / 256, 256>>>(x, flags);
    for (int bits : {16, 20, 28}) {
        CUB(named("cumsum", bits), DeviceScan::InclusiveSum, x, y, 1 << bits);
        CUB(named("filter", bits) + " half", DeviceSelect::Flagged, x, flags, y, order, 1 << bits);
    }
    for (auto [name, len] : {std::pair{" even", 256}, {" one holds most", 1}}) {
        number(1 << 20, len, MOST);
        CUB(named("segment_sum", 28) + name, DeviceSegmentedReduce::Sum, x, y, 1 << 20, numbers, numbers + 1);
    }
    for (int len : {32, 1024}) {
        const char *name = len == 32 ? "sort f32 2^21x32" : "sort f32 2^16x1024";
        number(MOST_KEYS / len, len, MOST_KEYS);
        CUB(name, DeviceSegmentedSort::StableSortKeys, x, y, MOST_KEYS, MOST_KEYS / len, numbers, numbers + 1);
    }
    number(MOST_KEYS, 1, 0);
    for (int bits : {16, 20, 26}) {
        CUB(named("sort", bits), DeviceRadixSort::SortKeys, x, y, 1 << bits);
        CUB(named("argsort", bits), DeviceRadixSort::SortPairs, x, y, numbers, order, 1 << bits);
    }
    CUB("sort f32 2^26 sorted", DeviceRadixSort::SortKeys, y, x, MOST_KEYS);
    check(cudaMemset(x, 0x3f, MOST_KEYS * sizeof(float)));
    CUB("sort f32 2^26 constant", DeviceRadixSort::SortKeys, x, y, MOST_KEYS);
}
