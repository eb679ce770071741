import sys

from fast.cli.main import main

sys.exit(main())
