\* knapsack *\
Maximize
OBJ: 4 n + 7 x_0 + 6 x_1 + 2 x_2 + 5 x_3
Subject To
_C1: x_0 + x_1 + x_2 + x_3 >= 1
_C2: x_0 + x_1 + x_2 + x_3 <= 3
either: x_0 + x_3 <= 1
link: n - 3 x_1 <= 0
room: 2 n + 3 x_0 + 4 x_1 + x_2 + 2 x_3 <= 10.5
same: x_2 - x_3 = 0
Bounds
 -1 <= n <= 3
Generals
n
Binaries
x_0
x_1
x_2
x_3
End
