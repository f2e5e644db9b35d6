import eigenphrase
from eigenphrase.cli.options import (
    Device,
    Json,
    ModelName,
    Precision,
    Report,
    check_outputs,
    show,
)


def demo(
    report: Report = None,
    model: ModelName = None,
    device: Device = "auto",
    precision: Precision = "auto",
    as_json: Json = False,
) -> None:
    """Draw small scenes with known factors, and describe them."""
    import logging

    from eigenphrase.demo import draw_houses

    check_outputs([(report, "report")])
    images = [scene.image for scene in draw_houses()]
    logging.getLogger(__name__).info(
        "Drew %d houses: red, blue or yellow; by day or night; on snow or grass.",
        len(images),
    )
    result = eigenphrase.describe(images, model=eigenphrase.Model(model, device, precision))
    show(result, report, as_json)
