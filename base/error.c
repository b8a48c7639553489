#include "base/error.h"

static GQuark domain(void) {
    return g_quark_from_static_string("addrbench");
}

void error_set(GError **error, enum status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(domain(), (int)status, format, arguments));
    va_end(arguments);
}

enum status error_status(const GError *error) {
    return error->domain == domain() ? (enum status)error->code : STATUS_USAGE;
}
