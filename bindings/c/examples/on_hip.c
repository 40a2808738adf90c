// Top-k in one call, on an engine's own HIP pointers and stream.

#include <stdio.h>
#include <stdlib.h>

#include <hip/hip_runtime_api.h>
#include <wavepick.h>

#define HIP(call) \
    if ((call) != hipSuccess) return fprintf(stderr, "%s failed\n", #call), 1

enum { ROWS = 2, COLUMNS = 32000, K = 3 };

int main(void) {
    static float logits[ROWS][COLUMNS];
    logits[0][7] = 2, logits[0][31999] = 5, logits[1][42] = 1;

    hipStream_t stream;
    void *device_logits, *device_indices;
    int32_t indices[ROWS][K];
    HIP(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    HIP(hipMalloc(&device_logits, sizeof logits));
    HIP(hipMalloc(&device_indices, sizeof indices));
    HIP(hipMemcpyHtoDAsync(device_logits, logits, sizeof logits, stream));

    if (wavepick_hip_top_k(device_logits, ROWS, COLUMNS, K, device_indices, stream)) {
        return fprintf(stderr, "%s\n", wavepick_error_message()), 1;
    }

    HIP(hipMemcpyDtoHAsync(indices, device_indices, sizeof indices, stream));
    HIP(hipStreamSynchronize(stream));
    for (int row = 0; row < ROWS; row++) {
        printf("row %d: %d %d %d\n", row, indices[row][0], indices[row][1], indices[row][2]);
    }
    HIP(hipFree(device_logits));
    HIP(hipFree(device_indices));
    HIP(hipStreamDestroy(stream));
    return 0;
}
