# Cost along an axis: a curve for each variant, and a panel for each run, all on the same scales.
load "style.gp"
load "key.gp"
stats data index "panels" using 0 nooutput
panel_count = STATS_records
stats data index "points" using ($4 > 0 ? $4 : max($3, 0.01)):5 nooutput
low = STATS_min_x / 1.25
high = max(STATS_max_y, STATS_min_x) * 1.25
stats data index "points" using 6:(strlen(strcol(7))) nooutput
first_x = STATS_min_x / 1.25
last_x = STATS_max_x * 1.25
slanted = STATS_max_y > 4

columns = min(panel_count, 2)
panel_width = (width - 36) / columns
plot_height = 220
panel_height = plot_height + (slanted ? 116 : 98)
panel_x(panel) = 18 + panel_width * (int(panel) % columns)
panel_y(panel) = top + panel_height * (int(panel) / columns)
body_height = panel_height * ((panel_count + columns - 1) / columns)
body = "sweep-body.gp"
load "frame.gp"
