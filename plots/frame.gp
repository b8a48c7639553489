# Draws a chart in every format. The caller sets `body_height`, and `body` to the name of a script
# that draws from `top` down. It finds the whole picture set up as a plot in pixels.
key_x(series) = 26 + 160 * (int(series) % key_columns)
key_y(series) = 52 + line_height * (int(series) / key_columns)
top = key_count ? key_y(key_count - 1) + 20 : 46
height = ceil(top + body_height + line_height * note_count + 12)
across(x) = x / real(width)
down(y) = 1 - y / real(height)
whole_picture = "set margins 0, 0, 0, 0; unset border; unset tics; unset grid; unset logscale; " . \
                "unset xlabel; unset ylabel; set xrange [0:width]; set yrange [height:0]"
unset key

do for [format in "svg png pdf"] {
    if (format eq "svg") {
        set terminal svg size width, height dynamic noenhanced font "sans-serif,12" background "white"
        dot = 0.9
    }
    if (format eq "png") {
        set terminal pngcairo size 2 * width, 2 * height noenhanced font "sans-serif,12" \
            fontscale 1.5 linewidth 2 background "white"
        dot = 2.6
    }
    if (format eq "pdf") {
        set terminal pdfcairo size width / 96.0, height / 96.0 noenhanced font "sans-serif,12" \
            fontscale 0.56 linewidth 1.1 background "white"
        dot = 0.85
    }
    set output chart . "." . format
    set multiplot
    eval whole_picture
    plot data index "heading" using (18):(22):1 with labels left font ",17" textcolor rgb ink, \
         data index "notes" using (18):(top + body_height + line_height * ($0 + 0.5)):1 \
             with labels left font ",11" textcolor rgb grey
    if (key_count) {
        plot data index "key" using (key_x($1)):(key_y($1)):(marker($1)):(colour($1)) \
                 with points pointtype variable pointsize dot linewidth 1.5 linecolor rgb variable, \
             data index "key" using (key_x($1) + 14):(key_y($1)):2 with labels left textcolor rgb ink
    }
    load body
    unset multiplot
    unset output
}
