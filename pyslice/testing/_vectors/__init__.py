"""Writing cases as test vectors, for suites in other languages.

Read `records.py` first. A `VectorRecord` describes one case, and is also its line of JSON.
`c_header.py` writes records as C data, and `onnx_tests.py` writes cases as ONNX's backend tests.
`writing.py` puts any of these on disk. Users keep the files, so a change to a format needs a new
version.
"""
