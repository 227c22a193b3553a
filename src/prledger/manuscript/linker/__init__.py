"""Link the numerals in a manuscript to ledger entries.

A *facet* is a field of `StatisticKey` that words can name, such as the measure, model or data set.
*Support* is a weight from 0 to 1 that the text gives to one value of a facet.

1. `extraction` finds each `Numeral` (`numerals`) in a passage.
2. `vocabulary` finds each `Mention` of a facet value, from the ledger's labels, `phrases` and
   `metric_names`.
3. `claims` classifies a numeral as an estimate or as a part of one, such as a confidence limit.
4. `context` assigns the mentions to the claims, without looking at any value.
5. `matching` looks up the entries that have the numeral's value, and ranks them with `scoring`.
"""
