"""Arrays that are not exact ndarrays. The binding enters through `dispatch`."""
