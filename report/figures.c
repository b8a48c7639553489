#include "report/figures.h"

// So that 0.001, which is a little less in binary, still counts as a thousandth.
static const double SLACK = 1e-6;

// An interval is wide if it spans more than this share of its middle.
static const double WIDE = 0.03;
static const double NARROW = 0.005;

char *number_text(double number) {
    const double size = fabs(number);
    return g_strdup_printf("%.*f", (size < 1000) + (size < 100) + (size < 10), number);
}

char *figure_text(struct interval interval) {
    const double step = fmax(fmax(fabs(interval.middle) / 100, interval.high - interval.low), 1e-4);
    const int decimals = MAX(0, -(int)floor(log10(step)));
    const double scale = pow(10, decimals);
    // Adding zero turns -0 into 0.
    return g_strdup_printf("%.*f", decimals, round(interval.middle * scale) / scale + 0.0);
}

char *ratio_text(struct finding finding, struct interval ratio) {
    const int decimals = ratio.middle < 0.1 ? 3 : ratio.middle < 10 ? 2 : ratio.middle < 100;
    const double scale = pow(10, decimals);
    // A model's figure is its range, wherever the digits can show that.
    if (run_is_model(finding.run) && finding.variant->verdict != VERDICT_UNRESOLVED &&
        ratio.high - ratio.low > NARROW * ratio.middle &&
        round(ratio.low * scale) != round(ratio.high * scale))
        return g_strdup_printf("%.*f–%.*f×", decimals, ratio.low, decimals, ratio.high);
    if (finding.variant->verdict != VERDICT_UNRESOLVED &&
        ratio.high - ratio.low <= WIDE * ratio.middle)
        return g_strdup_printf("%.*f×", decimals, ratio.middle);
    return g_strdup_printf("%.*f–%.*f×", decimals, floor(ratio.low * scale) / scale, decimals,
                           ceil(ratio.high * scale) / scale);
}

// The decimal place of a number's first digit: 2 for 0.03, and -2 for 300.
static int first_place(double number) {
    return number > 0 ? (int)CLAMP(-floor(log10(number) + SLACK), -12, 12) : 0;
}

static void write_steps(char *text, size_t size, double steps, int place) {
    g_snprintf(text, size, "%.*f", MAX(place, 0), steps == 0 ? 0 : steps / pow(10, place));
}

// The last digit is the first that the interval leaves in doubt. A figure that is known not to be
// zero keeps at least its own first digit.
static int last_place(struct interval interval) {
    const int place =
        first_place((interval.high - interval.low) / 2 / 0.95); // 0.0097 rounds to 0.01
    return interval.low > 0 || interval.high < 0 ? MAX(place, first_place(fabs(interval.middle)))
                                                 : place;
}

struct figures interval_figures(struct interval interval) {
    const int place = last_place(interval);
    const double scale = pow(10, place);
    struct figures out;
    write_steps(out.middle, sizeof out.middle, round(interval.middle * scale), place);
    write_steps(out.low, sizeof out.low, floor(interval.low * scale + SLACK), place);
    write_steps(out.high, sizeof out.high, ceil(interval.high * scale - SLACK), place);
    return out;
}

const char *bound_text(double bound) {
    const int place = first_place(bound) + 1;
    char text[48];
    write_steps(text, sizeof text, ceil(bound * pow(10, place) - SLACK), place);
    return g_intern_string(text);
}
