import sys

from piebald_app.cli import main

sys.exit(main())
