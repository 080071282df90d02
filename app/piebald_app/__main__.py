import sys

from piebald_app.cli import main
from piebald_app.log import provide_streams

provide_streams()
sys.exit(main())
