"""Export and check every entry, and print what the audit makes of it and of its clean twin."""

from tests.graphs.unseen.entries import ENTRIES
from tests.graphs.unseen.exporting import audited, check, export

shown, twins = 0, {}
for entry in ENTRIES:
    is_shown, twins[export(entry, bug=False)] = audited(entry)
    shown += is_shown
    print(f"{entry.name} {check(entry)}, and is {'shown' if is_shown else 'missed'}")
alarms = [severity for twin in twins.values() for severity in twin]
print(f"{shown} of {len(ENTRIES)} bugs are shown.")
print(f"{len(twins)} twins get {alarms.count('error')} errors, {alarms.count('warning')} warnings.")
