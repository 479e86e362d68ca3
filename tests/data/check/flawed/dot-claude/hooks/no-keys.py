import sys

sys.exit(2 if ".pem" in sys.stdin.read() else 0)
