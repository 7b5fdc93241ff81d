"""Read a change to a repository, and prepare it for a judge. Its code is never run.

Fitting a gate and checking with one both come through `prepare`.
"""

from falsetrust.changes.reading import Change as Change
from falsetrust.changes.reading import ChangedFile as ChangedFile
from falsetrust.changes.reading import read_commit as read_commit
from falsetrust.changes.reading import read_diff as read_diff
from falsetrust.changes.reading import read_file as read_file
from falsetrust.changes.views import VERSION as VERSION
from falsetrust.changes.views import Edit as Edit
from falsetrust.changes.views import Objection as Objection
from falsetrust.changes.views import Part as Part
from falsetrust.changes.views import PreparedChange as PreparedChange
from falsetrust.changes.views import prepare as prepare
