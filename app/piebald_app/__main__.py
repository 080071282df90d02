import sys

from piebald import helpers
from piebald_app.cli import main
from piebald_app.log import provide_streams

provide_streams()
if sys.argv[1:] == [helpers.FLAG]:
    helpers.serve()
else:
    sys.exit(main())
