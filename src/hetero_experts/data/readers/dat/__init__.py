"""Reads the ``.dat`` files of HGB (Lv et al., KDD 2021) and HNE (Yang et al., TKDE 2020).

The files are tab-separated, without header or quoting, and name nodes by global ids. The two
benchmarks differ only in ``info.dat`` and ``link.dat.test``, so there is a format for each task.
"""
