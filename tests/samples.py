"""A small, sound file of every text format."""

import json

TOWNS = "name,x,y,people\nZürich,1.5,-2.25,1200\nBern,4,6.125,30\nSt. Gallen,1000.5,0,7\n"
PMED = "4 5 2\n1 2 3\n2 3 10\n3 4 2\n1 4 20\n2 1 4\n"
QUBO = "c a comment\np qubo 0 9 2 2\n0 0 1.5\n8 8 -2\n0 8 -1\n3 8 4\n"
LP = "\\ a comment\nMaximize\n obj: 3 x + 2 y + 1\nSubject To\n room: x + y <= 1\nBinary\n x y\nEnd\n"
WIDE = "client,S1,S2\n007,1,5.5\nb,4,2\nc,9,3\n"
LONG = "distance,store,tract,demand\n1,S1,007,10\n4,S1,b,1\n9,S1,c,2\n3,S2,c,2\n2,S2,b,1\n5.5,S2,007,10\n"
PMEDCAP = " 2\n 1 0\n 1 1 5\n 1 0 0 1\n 2 12\n 3 2 4\n 1 0 0 3\n 2 1 1 2\n 3 9 9 2\n"
COORDINATES = (
    "NAME: four\nTYPE : TSP (a remark)\nDIMENSION: 4\nEDGE_WEIGHT_TYPE : EUC_2D\n"
    "NODE_COORD_SECTION\n1 0 0\n2 3.0e0 0\n4 0 4.4\n3 3 4\n EOF\n"
)
EXPLICIT = (
    "NAME: four\nTYPE: TSP\nDIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\n"
    "EDGE_WEIGHT_FORMAT: UPPER_ROW\nEDGE_WEIGHT_SECTION\n1 2\n3 4 5\n6\nEOF\n"
)
QAPLIB = "3\n\n0 1 2\n1 0 3\n2 3 0\n\n0 5 7 5 0\n9 7 9 0\n"
GSET = "5 3\n1 2 1\n2 3 -1\n3 4 2\n"
DIMACS = "c a path\np edge 4 3\ne 1 2\ne 2 3\ne 3 4\n"
EDGES = "# roads\nAda Bo 2\nBo Cy 1.5\nCy Ada 4\n"
GEOJSON = json.dumps(
    {
        "type": "FeatureCollection",
        "features": [
            {
                "type": "Feature",
                "geometry": {"type": "Point", "coordinates": place},
                "properties": {"NAME": name, "pop": people},
            }
            for name, place, people in [("Quito", [-78.5, 0], 2), ("=Kampala", [32.5, 0.0, 1190], 1.5)]
        ],
    }
)
