"""Starts one side of a test: MODULE [ARGUMENT...]. The module is imported, so that it can be kept warm."""

import sys

if __name__ == "__main__":
    __import__(sys.argv[1]).main(*sys.argv[2:])
elif __name__ == "__mp_main__":
    __import__("stockade_candidate").load_in_child()
