"""Link the cells of a table through one decision per row, column and caption."""
