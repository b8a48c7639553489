# One format's worth of sweep.gp.
plot data index "panels" using (panel_x($0) + 60):(panel_y($0) + 8):1 with labels left textcolor rgb ink, \
     data index "panels" using (panel_x($0) + 60):(panel_y($0) + 24):2 \
         with labels left font ",11" textcolor rgb grey, \
     for [p = 0:panel_count - 1] data index "heading" \
         using (panel_x(p) + 24 + panel_width / 2):(panel_y(p) + panel_height - 20):2 \
         with labels center textcolor rgb ink, \
     for [p = 0:panel_count - 1:columns] data index "heading" \
         using (panel_x(p) + 6):(panel_y(p) + 36 + plot_height / 2):3 \
         with labels center rotate by 90 textcolor rgb ink

set xrange [first_x:last_x]
set yrange [low:high]
set logscale xy
set border 3 linecolor rgb grey
set ytics (1) nomirror out scale 0.5, 0 textcolor rgb ink font ",11"
do for [power = floor(log10(low)):floor(log10(high))] {
    do for [tick in log_ticks(max(high / low, 2))] { set ytics add (tick * 10.0 ** power) }
}
set format y "%g"
set grid ytics linetype 1 linecolor rgb 0xdcdfe3
set errorbars dot
# A curve joins its own points across the rows of the others.
set datafile missing NaN
own(value) = $1 == p && $2 == s ? value : NaN
do for [p = 0:panel_count - 1] {
    set margins at screen across(panel_x(p) + 60), at screen across(panel_x(p) + panel_width - 12), \
                at screen down(panel_y(p) + 36 + plot_height), at screen down(panel_y(p) + 36)
    set xtics nomirror out scale 0.5, 0 textcolor rgb ink font ",11"
    if (slanted) { set xtics rotate by 45 right } else { set xtics norotate center }
    # Later curves are dashed and have larger markers, so that one does not hide its equal.
    plot for [s = 0:key_count - 1] data index "points" using 6:(own($3)) \
             with lines linewidth 1.6 dashtype s % 5 + 1 linecolor rgb colour(s), \
         for [s = 0:key_count - 1] data index "points" using 6:(own($3)):(max($4, low)):5 \
             with yerrorbars pointtype -1 pointsize 0 linecolor rgb colour(s), \
         for [s = 0:key_count - 1] data index "points" using 6:(own($3)) \
             with points pointtype marker(s) pointsize (dot * (s % 2 ? 1.25 : 0.85)) \
             linewidth 1.3 linecolor rgb colour(s), \
         data index "points" using 6:($1 == p ? $3 : NaN):8:xticlabels(7) \
             with labels offset 0, 1 textcolor rgb ink
}
