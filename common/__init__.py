"""What the programs share. Nothing here imports a problem folder."""

import time

IMPORTED_AT = time.time()  # a source file that changes after this is not the code that is running
