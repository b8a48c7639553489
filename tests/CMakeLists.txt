find_dependency_by_header(cmocka cmocka.h cmocka)
