"""Jobs in other processes: on this machine, on a Dask cluster, or on any executor."""
