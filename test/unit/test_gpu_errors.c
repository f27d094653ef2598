/* The CUDA library's failures, copies and memory, under the emulation in test/cuda/shim. */
#include "support.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "base/path.h"
#include "kernels/cuda/api.h"

enum { MIB = 1 << 20 };

static const struct gpu_api *open_emulated_gpu(double memory_fraction) {
    char *path = path_beside_program(GPU_LIBRARY, &err);
    expect_made(path);
    void *library = dlopen(path, RTLD_NOW);
    free(path);
    assert_non_null(library);
    const struct gpu_api *const *api = dlsym(library, GPU_API_SYMBOL);
    assert_non_null(api);
    unsetenv("CUDA_VISIBLE_DEVICES");
    (*api)->open((struct gpu_choice){0, memory_fraction});
    expect_ok((*api)->take_failure(&err));
    return *api;
}

static void only_a_lack_of_memory_has_that_code(void **state UNUSED) {
    const struct gpu_api *api = open_emulated_gpu(0.001); /* of the emulation's 1,024 MiB */
    assert_null(api->allocate((size_t)2 * MIB));
    assert_int_equal(api->take_failure(&err), -1);
    assert_int_equal(err.code, ERROR_OUT_OF_MEMORY);
    expect_message("out of GPU memory");

    api->open((struct gpu_choice){1, 1});
    assert_int_equal(api->take_failure(&err), -1);
    assert_int_equal(err.code, ERROR_OTHER);
    expect_message("already uses GPU 0");
    api->close();
}

static void an_index_out_of_range_fails_the_next_wait_alone(void **state UNUSED) {
    const struct gpu_api *api = open_emulated_gpu(1);
    int32_t indices[] = {2, 3, -1}, checked[3];
    int32_t *given = api->allocate(sizeof indices), *out = api->allocate(sizeof indices);
    api->upload(given, indices, sizeof indices);
    api->check_indices(given, 3, 3, out);
    api->download(NULL, 0);
    assert_int_equal(api->take_failure(&err), -1);
    expect_message("out of range");

    api->check_indices(given, 2, 4, given);
    api->download(&(struct gpu_copy){checked, out, sizeof checked}, 1);
    expect_ok(api->take_failure(&err));
    assert_memory_equal(checked, ((int32_t[]){2, 0, 0}), sizeof checked);
    api->close();
}

/* The emulation reads an upload's source, and runs a kernel, only when the host waits. */
static void an_upload_is_over_when_it_returns(void **state UNUSED) {
    const struct gpu_api *api = open_emulated_gpu(1);
    int32_t value = 7, *device = api->allocate(sizeof value);
    api->upload(device, &value, sizeof value);
    value = 8;
    api->download(&(struct gpu_copy){&value, device, sizeof value}, 1);
    expect_ok(api->take_failure(&err));
    assert_int_equal(value, 7);
    api->close();
}

/* The emulation aborts if cuBLAS meets a shape for the first time during a capture. */
static void a_product_of_a_new_shape_stays_out_of_graphs(void **state UNUSED) {
    const struct gpu_api *api = open_emulated_gpu(1);
    float values[] = {1, 2, 3}, sum = 0, *x = api->allocate(sizeof values), *out = api->allocate(sizeof sum);
    api->upload(x, values, sizeof values);
    api->use_graphs(true);
    for (int depth = 1; depth <= 3; depth++)
        for (int again = 0; again < 2; again++)
            api->multiply((struct gpu_product){1, 1, depth, x, x, .keep = depth > 1 || again, .out = out});
    api->download(&(struct gpu_copy){&sum, out, sizeof sum}, 1);
    expect_ok(api->take_failure(&err));
    assert_true(sum == 2 * (1 + 5 + 14));
    api->close();
}

static void spare_memory_is_never_that_of_other_work(void **state UNUSED) {
    const struct gpu_api *api = open_emulated_gpu(0.001);
    api->release(api->allocate(MIB));
    assert_null(api->allocate_spare(MIB));
    expect_ok(api->take_failure(&err));
    assert_non_null(api->allocate_spare(1024));
    api->close();
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_a_lack_of_memory_has_that_code),
                                       cmocka_unit_test(an_index_out_of_range_fails_the_next_wait_alone),
                                       cmocka_unit_test(an_upload_is_over_when_it_returns),
                                       cmocka_unit_test(a_product_of_a_new_shape_stays_out_of_graphs),
                                       cmocka_unit_test(spare_memory_is_never_that_of_other_work)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
