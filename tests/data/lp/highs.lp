\ File written by HiGHS .lp file handler
max
 obj: +7 x0 +6 x1 +2 x2 +5 x3 +4 n  +10
st
 room: +3 x0 +4 x1 +1 x2 +2 x3 +2 n <= +10.5
 either: +1 x0 +1 x3 <= +1
 link: -3 x1 +1 n <= +0
 same: +1 x2 -1 x3 = +0
 countlo: +1 x0 +1 x1 +1 x2 +1 x3 >= +1
 countup: +1 x0 +1 x1 +1 x2 +1 x3 <= +3
bounds
 x0 <= 1
 x1 <= 1
 x2 <= 1
 x3 <= 1
 -1 <= n <= 3
bin
 x0
 x1
 x2
 x3
gen
 n
semi
end
