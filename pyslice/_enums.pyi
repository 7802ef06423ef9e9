# Written by `python -m tools`.
import enum

class BoundsMode(enum.IntEnum):
    CLAMPED = 0
    CLAMPED_INSIDE = 1
    SIZED = 2
    SLIDING = 3
    EXTENT = 4

class DropMode(enum.IntEnum):
    KEEP = 0
    DROP = 1
    DROP_IF_ONE = 2

class EntryKind(enum.IntEnum):
    TAKE = 0
    NEW_AXIS = 1
    ELLIPSIS = 2

class Certainty(enum.IntEnum):
    KNOWN_AXES = 0
    UNKNOWN_AXES = 1
    UNKNOWN_RANK = 2

class SplitKind(enum.IntEnum):
    SIZES = 0
    INDICES = 1
    EQUAL = 2
    BALANCED = 3
    CEILING = 4
    EVERY = 5
    CHUNKS = 6

class StageKind(enum.IntEnum):
    RULE = 0
    WITHIN = 1
    NOT_ONE = 2
    EQUAL = 3
    BALANCED = 4
    CEILING = 5
    REST = 6
    LEAVES = 7
    CHUNKS = 8
    TAIL = 9

class Operator(enum.IntEnum):
    ADD = 0
    SUBTRACT = 1
    MULTIPLY = 2
    DIVIDE = 3
    MIN = 4
    MAX = 5
    AT_LEAST = 6
    EQUAL = 7
    BOTH = 8
    EITHER = 9
    CHOOSE = 10

class OpKind(enum.IntEnum):
    RANGE = 1
    CHECKED_RANGE = 2
    SIZED = 3
    WRAPPED_SIZED = 4
    SLIDING = 5
    SELECT = 6
    SQUEEZE = 7
    UNSQUEEZE = 8
    FLIP = 9
    SPLIT = 10

class ParamType(enum.IntEnum):
    INT = 0
    INTS = 1
    INT_OR_INTS = 2
    BOOL = 3
    MASK = 4
    BITS = 5
    INDEX = 6

class ParamFlag(enum.IntFlag):
    OPTIONAL = 1
    NULLABLE = 2
    KEYWORD = 4
    STATIC = 8
    LOOSE = 16
    PER_PIECE = 32
    PACKED = 64
    IN_IARGS = 128

class Role(enum.IntFlag):
    OPTION = 0
    AXIS = 1
    START = 2
    STOP = 4
    SIZE = 8
    STEP = 16
    INDEX = 32
    BEGIN_MASK = 64
    END_MASK = 128
    ELLIPSIS_MASK = 256
    NEW_AXIS_MASK = 512
    SHRINK_AXIS_MASK = 1024
    PACKED_MASKS = 2048
    DROPPED_AXES = 4096
    PIECE_COUNT = 8192
    PIECE_SIZE = 16384
    PIECE_SIZES = 32768
    POSITIONS = 65536
    AXIS_LENGTH = 131072

class Ability(enum.IntFlag):
    ONE_AXIS = 1
    EVERY_AXIS = 2
    LEADING_AXES = 4
    STRIDES = 8
    BACKWARD = 16
    OPEN_FORWARD = 32
    OPEN_BACKWARD = 64
    ADDS_AXES = 128

class BoundsSupport(enum.IntEnum):
    NO_BOUNDS = 0
    ANY_BOUNDS = 1
    NEAR_BOUNDS = 2
    INSIDE_BOUNDS = 3

class Removal(enum.IntEnum):
    NO_REMOVAL = 0
    REMOVE_BY_RANGE = 1
    REMOVE_BY_INDEX = 2
    REMOVE_BY_CLAMPED_INDEX = 3

class Obstacle(enum.IntEnum):
    OTHER = 0
    NEW_AXIS = 1
    BOUNDED_AXIS = 2
    UNBOUNDED_AXIS = 3
