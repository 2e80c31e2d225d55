"""Tables of points, distances or edges, from delimited text, workbooks, GeoJSON and data frames.

Every row and column gets its role from evidence. Where that leaves a doubt which would change the
answer, the reader stops with a question that names the option which settles it.
"""
