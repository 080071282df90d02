import sys

from piebald.engine import worker_processes
from piebald_app.cli import main
from piebald_app.log import provide_streams

provide_streams()
if sys.argv[1:] == [worker_processes.FLAG]:
    worker_processes.serve()
else:
    sys.exit(main())
