"""Everything that a random program may use, each with a reference written from the language's definition."""

import table_forms
import table_joins
import table_reductions
import table_rows
import table_scalars
import table_selections
import table_text
import table_variables
import table_views

TABLE = [
    *table_scalars.FUNCTIONS,
    *table_views.FUNCTIONS,
    *table_reductions.FUNCTIONS,
    *table_selections.FUNCTIONS,
    *table_rows.FUNCTIONS,
    *table_joins.FUNCTIONS,
    *table_text.FUNCTIONS,
    *table_forms.FUNCTIONS,
    *table_variables.FUNCTIONS,
]
