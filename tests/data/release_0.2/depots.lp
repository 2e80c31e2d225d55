Minimize
 cost: 20 open_a + 25 open_b + 30 open_c + 3 q_a + 2 q_b + q_c
Subject To
 link_north: q_a - 1000 open_a <= 0
 link_south: q_b - 1000 open_b <= 0
 link_west: q_c - 1000 open_c <= 0
 demand: q_a + q_b + q_c >= 4
Bounds
 0 <= q_a <= 3
 0 <= q_b <= 3
 0 <= q_c <= 3
Binaries
 open_a open_b open_c
Generals
 q_a q_b q_c
End
