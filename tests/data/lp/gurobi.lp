\ LP format - for model browsing. Use MPS format to capture full model detail.
Maximize
  7 x[0,0] + 6 x[0,1] + 2 x[1,0] + 5 x[1,1] + 4 n + 10 Constant
Subject To
 room: 3 x[0,0] + 4 x[0,1] + x[1,0] + 2 x[1,1] + 2 n <= 10.5
 either: x[0,0] + x[1,1] <= 1
 link: - 3 x[0,1] + n <= 0
 same: x[1,0] - x[1,1] = 0
 count: x[0,0] + x[0,1] + x[1,0] + x[1,1] + Rgcount = 3
Bounds
\ Note: variable lower bounds are 0 unless specified otherwise
 -1 <= n <= 3
 Rgcount <= 2
 Constant = 1
Binaries
 x[0,0] x[0,1] x[1,0] x[1,1]
Generals
 n
End
