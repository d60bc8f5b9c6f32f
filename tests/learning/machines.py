"""Changes to the components of a capture, honest and not."""

NEW_CANVAS = {"geometry": "sha256:01", "text": "sha256:02"}
EVERYDAY = {
    "update": {"audio": 124.0434752, "canvas": NEW_CANVAS, "math": {}, "webGlExtensions": {}},
    "monitor": {"screenResolution": [2560, 1440], "colorDepth": 30, "touchSupport": {"maxTouchPoints": 10}},
    "zoom": {
        "screenResolution": [640, 480],
        "fontPreferences": {"default": 99, "serif": 99, "sans": 96, "mono": 88, "system": 108},
    },
    "travel": {"timezone": "Asia/Tokyo"},
    "language": {"languages": [["de-DE"]], "dateTimeLocale": "de-DE"},
}
OTHER_GPU = {"rendererUnmasked": "ANGLE (NVIDIA, NVIDIA GeForce RTX 3060/PCIe/SSE2, OpenGL 4.5.0)"}
OTHER_FONTS = ["Calibri", "Century", "Gill Sans", "Menlo", "Univers CE 55 Medium"]
OTHER_MACHINE = {
    "webGlBasics": OTHER_GPU,
    "canvas": NEW_CANVAS,
    "fonts": OTHER_FONTS,
    "hardwareConcurrency": 12,
    "screenResolution": [2560, 1440],
}
# Where a copied profile runs: the same browser and system on other hardware, in another country.
STOLEN = OTHER_MACHINE | {
    "fonts": ["Meiryo", "MS Mincho"],
    "audio": 35.7,
    "deviceMemory": 4,
    "timezone": "Asia/Tokyo",
    "languages": [["ja"]],
}


def hiding(values, names):
    return values | dict.fromkeys(names)
