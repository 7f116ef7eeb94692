// CUB's `DeviceHistogram` on the `histogram` workloads. It gets 32-bit counters, which are its
// fastest, and its scratch memory is allocated outside the timing.
#include "timing.cuh"

#include <cub/device/device_histogram.cuh>
#include <numeric>
#include <vector>

constexpr int COUNT = 1 << 28;

int main() {
    const float *samples = uniform(COUNT);
    for (int bins : {256, 4096}) {
        unsigned *counts = allocate<unsigned>(bins);
        size_t bytes = 0;
        auto histogram = [&](void *scratch) {
            check(cub::DeviceHistogram::HistogramEven(scratch, bytes, samples, counts, bins + 1, 0.f, 1.f, COUNT));
        };
        histogram(nullptr);
        char *scratch = allocate<char>(bytes);
        report("histogram 2^28 " + std::to_string(bins), "cub", [&] { histogram(scratch); });

        std::vector<unsigned> host(bins);
        check(cudaMemcpy(host.data(), counts, bins * sizeof(unsigned), cudaMemcpyDeviceToHost));
        if (std::accumulate(host.begin(), host.end(), 0u) != unsigned(COUNT)) {
            std::fprintf(stderr, "the counts of %d bins do not add up\n", bins);
            return 1;
        }
    }
}
