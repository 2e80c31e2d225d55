\* Source Pyomo model name=unknown *\

max 
x1:
+10 x2
+7 x3
+6 x4
+2 x5
+5 x6
+4 x7

s.t.

c_u_x8_:
+3 x3
+4 x4
+1 x5
+2 x6
+2 x7
<= 10.5

c_u_x9_:
+1 x3
+1 x6
<= 1

c_u_x10_:
-3 x4
+1 x7
<= 0

c_e_x11_:
+1 x5
-1 x6
= 0

r_l_x12_:
+1 x3
+1 x4
+1 x5
+1 x6
>= 1

r_u_x12_:
+1 x3
+1 x4
+1 x5
+1 x6
<= 3

bounds
   1 <= x2 <= 1
   0 <= x3 <= 1
   0 <= x4 <= 1
   0 <= x5 <= 1
   0 <= x6 <= 1
   -1 <= x7 <= 3
general
  x7
binary
  x3
  x4
  x5
  x6
end
