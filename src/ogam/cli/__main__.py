import sys

from ogam.cli.main import main

sys.exit(main())
