# One format's worth of rows.gp.
plot data index "labels" using (width / 2):(top + point_y($1 + ($2 - 1) / 2.0, $0)): \
         (width / 2 - 12):(int($0) % 2 ? NaN : (pitch * $2 + gap) / 2.0) \
         with boxxyerror fillstyle solid noborder linecolor rgb 0xf3f4f6, \
     data index "labels" using (left - 10):(top + point_y($1 + ($2 - 1) / 2.0, $0)):3 \
         with labels right textcolor rgb ink, \
     data index "points" using (right + 10):(top + point_y($0, $1)):6 \
         with labels left font ",11" textcolor rgb ink, \
     data index "heading" using ((left + right) / 2):(top + plot_height + 41):2 \
         with labels center textcolor rgb ink

set margins at screen across(left), at screen across(right), \
            at screen down(top + plot_height), at screen down(top)
set xrange [low:high]
set yrange [plot_height:0]
set border 1 linecolor rgb grey
set xtics auto nomirror out scale 0.5, 0 textcolor rgb ink font ",11"
if (logarithmic) {
    set logscale x
    set xtics (1)
    do for [power = floor(log10(low)):floor(log10(high))] {
        do for [tick in log_ticks(high / low)] { set xtics add (tick * 10.0 ** power) }
    }
}
set format x "%g"
set grid xtics linetype 1 linecolor rgb 0xdcdfe3
if (has_origin) {
    set arrow 1 from first origin, graph 0 to first origin, graph 1 nohead linewidth 1.3 linecolor rgb ink
}
# An interval is a bar with two caps, drawn taller than the marker so that a narrow one still shows.
plot data index "points" using 3:(point_y($0, $1)):(has_origin ? origin : $3):3: \
         (point_y($0, $1) - 4):(point_y($0, $1) + 4):(colour($2)) \
         with boxxyerror fillstyle transparent solid 0.4 noborder linecolor rgb variable, \
     data index "points" using (max($4, low)):(point_y($0, $1)):($5 - max($4, low)):(0):(colour($2)) \
         with vectors nohead linecolor rgb variable, \
     for [end = 4:5] data index "points" using end:(point_y($0, $1) - 6.5):(0):(13):(colour($2)) \
         with vectors nohead linecolor rgb variable, \
     data index "points" using 3:(point_y($0, $1)):(marker($2)):(colour($2)) \
         with points pointtype variable pointsize dot linewidth 1.5 linecolor rgb variable
unset arrow 1
