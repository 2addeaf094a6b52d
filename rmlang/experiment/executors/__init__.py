"""Where jobs are trained: in this process, in workers beside it, or on a cluster."""
