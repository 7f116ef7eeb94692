// What the CUDA C++ peers share: random data, and timing as `warpwise bench` does it.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>

inline void check(cudaError_t code) {
    if (code != cudaSuccess) {
        std::fprintf(stderr, "%s\n", cudaGetErrorString(code));
        std::exit(1);
    }
}

template <class T> T *allocate(size_t count) {
    T *memory;
    check(cudaMalloc(&memory, count * sizeof(T)));
    return memory;
}

static __global__ void fill_uniform(float *values) {
    uint64_t index = uint64_t(blockIdx.x) * blockDim.x + threadIdx.x;
    uint64_t x = (index + 1) * 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    values[index] = float(x >> 40) / (1 << 24);
}

// `count` values in [0, 1). It is a multiple of 256.
inline float *uniform(size_t count) {
    float *values = allocate<float>(count);
    fill_uniform<<<count / 256, 256>>>(values);
    return values;
}

template <class Call> double batch(Call call, int repeats) {
    auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < repeats; i++) call();
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count() / repeats;
}

// The median of 7 batches of about 20 ms.
template <class Call> double median(Call call) {
    batch(call, 1);
    int repeats = std::clamp(int(20 / batch(call, 1)), 1, 200);
    double times[7];
    for (double &time : times) time = batch(call, repeats);
    std::sort(times, times + 7);
    return times[3];
}

inline void row(const std::string &workload, const char *peer, double milliseconds) {
    std::printf("%s\t%s\t%.5f\n", workload.c_str(), peer, milliseconds);
}

template <class Call> void report(const std::string &workload, const char *peer, Call call) {
    row(workload, peer, median(call));
}
