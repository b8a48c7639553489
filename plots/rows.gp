# Labelled rows of points with intervals. The caller sets `logarithmic`, and `origin` to the value
# that bars start from, or to NaN for no bars.
load "key.gp"
stats data index "labels" using (strlen(strcol(3))) nooutput
row_count = STATS_records
left = 30 + min(7 * STATS_max, 440)
stats data index "points" using (strlen(strcol(6))) nooutput
point_count = STATS_records
right = width - 22 - min(6.6 * STATS_max, 290)

has_origin = origin == origin
stats data index "points" using (logarithmic && $4 <= 0 ? max($3, 0.01) : $4):5 nooutput
low = has_origin ? min(STATS_min_x, origin) : STATS_min_x
high = max(has_origin ? max(STATS_max_y, origin) : STATS_max_y, low)
if (logarithmic) {
    # The margin also keeps a difference of a percent from filling the chart.
    margin = max(1.11, (high / low) ** 0.05)
    low = low / margin
    high = high * margin
} else {
    margin = max(0.5, (high - low) * 0.05)
    low = low - margin
    high = high + margin
}

pitch = 15
gap = 11
point_y(point, row) = pitch * (point + 0.5) + gap * (row + 0.5)
plot_height = pitch * point_count + gap * row_count
body_height = plot_height + 56
body = "rows-body.gp"
load "frame.gp"
