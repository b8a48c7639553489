// The published nvcc table is what the sources give, on every architecture.
#include "scan/compiler.h"
#include "tests/support/support.h"

#define PUBLISHED SOURCE_DIRECTORY "/results/published/idioms/nvcc.json"

TEST(the_published_nvcc_table_is_what_the_sources_give) {
    const json_t *published = parse_json(read_text(PUBLISHED));
    g_autoptr(Compiler) nvcc = compiler_nvcc(NULL);
    assert_non_null(nvcc);
    if (!text_is(published, "version", nvcc->version)) {
        g_clear_pointer(&nvcc, g_free); // skip() does not return
        skip();
    }
    assert_exit(ADDRBENCH("idioms", "--arch=all", "--out=."), 0);
    const json_t *fresh = json_object_get(parse_json(read_text("nvcc.json")), "idioms");
    const json_t *idioms = json_object_get(published, "idioms");
    assert_int_equal(json_array_size(fresh), json_array_size(idioms));
    for (size_t i = 0; i < json_array_size(idioms); i++)
        if (!json_equal(json_array_get(fresh, i), json_array_get(idioms, i)))
            fail_msg("%s has changed; docs/idioms.md says how to publish the tables again",
                     get_text(json_array_get(fresh, i), "idiom"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(the_published_nvcc_table_is_what_the_sources_give),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
