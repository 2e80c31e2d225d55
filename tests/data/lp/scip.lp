\ SCIP STATISTICS
\   Problem name     : model
\   Variables        : 5 (4 binary, 1 integer, 0 implicit integer, 0 continuous)
\   Constraints      : 5
Maximize
 Obj: +7 x0 +6 x1 +2 x2 +5 x3 +4 n +10
Subject to
 room: +3 x0 +4 x1 +1 x2 +2 x3 +2 n <= +10.5
 either: +1 x0 +1 x3 <= +1
 link: +1 n -3 x1 <= +0
 same: +1 x2 -1 x3 = +0
 count_lhs: +1 x0 +1 x1 +1 x2 +1 x3 >= +1
 count_rhs: +1 x0 +1 x1 +1 x2 +1 x3 <= +3
Bounds
 0 <= x0 <= 1
 0 <= x1 <= 1
 0 <= x2 <= 1
 0 <= x3 <= 1
 -1 <= n <= 3
Binaries
 x0 x1 x2 x3
Generals
 n
End
