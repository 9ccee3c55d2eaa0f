"""Where runs are made: on this machine, or on a Dask cluster."""
