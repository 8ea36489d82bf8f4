// overhead.cu: overhead.c's measurements on CUDA, with ordinary memory and then with pinned.
#include "measure.h"

__global__ void empty() {}
__global__ void increment(unsigned *count) { ++*count; }

static unsigned *count;
static void *large, *bytes;

int main()
{
    subject work = {
        [] { empty<<<1, 1>>>(), cudaStreamSynchronize(0); },
        [] {
            for (int i = 0; i < CHAIN_LENGTH; i++)
                increment<<<1, 1>>>(count);
            cudaStreamSynchronize(0);
        },
        [] { cudaMemcpy(large, bytes, TRANSFER_BYTES, cudaMemcpyHostToDevice), cudaStreamSynchronize(0); },
        [] { cudaMemcpy(bytes, large, TRANSFER_BYTES, cudaMemcpyDeviceToHost); },
    };
    if (cudaMalloc(&count, sizeof *count) || cudaMalloc(&large, TRANSFER_BYTES) || !(bytes = malloc(TRANSFER_BYTES)))
        return 1;
    memset(bytes, 1, TRANSFER_BYTES);
    report("cuda", work);
    if (cudaMallocHost(&bytes, TRANSFER_BYTES))
        return 1;
    report("cuda, pinned", work);
    return cudaGetLastError() != cudaSuccess;
}
