\ENCODING=ISO-8859-1
\Problem name: 

Maximize
 obj1: 7 x_0 + 6 x_1 + 2 x_2 + 5 x_3 + 4 n + [ - 18 x_1 * x_2 ] / 2 + 10
Subject To
 room#0:    3 x_0 + 4 x_1 + x_2 + 2 x_3 + 2 n <= 10.5
 _either#1: x_0 + x_3 <= 1
 link#2:    - 3 x_1 + n <= 0
 same#3:    x_2 - x_3  = 0
 count#4:   x_0 + x_1 + x_2 + x_3 - Rgcount#4  = 3
 product: [ x_1 * n ] <= 2
 i1: x_0 = 1 -> n =< 0
Bounds
 0 <= x_0 <= 1
 0 <= x_1 <= 1
 0 <= x_2 <= 1
 0 <= x_3 <= 1
-1 <= n <= 3
-2 <= Rgcount#4 <= 0
Binaries
 x_0  x_1  x_2  x_3 
Generals
 n 
SOS
 s1: S1 ::  x_0 : 1  x_2 : 2
End
