"""Run the audit's independent recomputation by itself."""

from prledger.auditing.context import AuditContext
from prledger.auditing.recompute.comparison import verify_recomputed
from prledger.publication.opening import open_publication


def run_recomputation(path, modify_context=lambda context: None):
    """Return the audit context, which `modify_context` may alter first, and the failed ids."""
    with open_publication(path) as publication:
        context = AuditContext(publication)
        vars(context)["ledger"] = context.ledger.model_copy(deep=True)  # a parsed one is shared
        modify_context(context)
        failed = {
            failure.id
            for name in context.config.evaluated_datasets
            for failure in verify_recomputed(context, name)
        }
    return context, failed
