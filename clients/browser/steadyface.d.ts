/** Pixels of the frame as it was sent, whose size the result gives. */
export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface TrackedFace {
  id: number;
  state: "tracked";
  confidence: number;
  box: Box;
  /** 68 points in iBUG order. */
  landmarks: [x: number, y: number][];
  visibility: number[];
  /** Degrees, positive to the image's right, up, and clockwise. */
  pose: { yaw: number; pitch: number; roll: number };
  /** From 0, shut, to 1. Left and right are the subject's own. Null while it is hidden. */
  openness: { left_eye: number | null; right_eye: number | null; mouth: number | null };
  /** With the option `mesh`: 478 points in MediaPipe's order. z grows away from the camera. */
  mesh?: [x: number, y: number, z: number][];
  /** With the option `mesh`: centimetres from the camera, for a head of average size. */
  position?: { x: number; y: number; z: number };
  /** With the option `expressions`: ARKit's 51 coefficients, such as `jawOpen`, from 0 to 1. */
  expressions?: Record<string, number>;
  /** With the option `expressions`: degrees, as in `pose`. Null while the eyes cannot be seen. */
  gaze?: { yaw: number; pitch: number } | null;
}

/** A face that is turned away or covered: only its box is known. */
export interface BoxedFace extends Pick<TrackedFace, "id" | "confidence" | "box"> {
  state: "coasting" | "detected";
  landmarks: null;
  visibility: null;
  pose: null;
  openness: null;
  mesh?: null;
  position?: null;
  expressions?: null;
  gaze?: null;
}

export type Face = TrackedFace | BoxedFace;

export interface Result {
  frame: number;
  timestamp_ms: number;
  width: number;
  height: number;
  faces: Face[];
}

export interface StillOptions {
  max_faces?: number;
  min_face_px?: number;
  /** Adds `mesh` and `position` to each face. */
  mesh?: boolean;
  /** Adds `expressions` and `gaze` to each face. */
  expressions?: boolean;
  /** The camera's, in degrees across the frame's longer side. Only `position` depends on it. */
  field_of_view?: number;
}

export interface Options extends StillOptions {
  method?: "fusion" | "aam" | "sdm" | "ct";
  smoothing?: number;
}

export type Transport = "webrtc" | "websocket";

export interface Settings {
  /** The service. By default, the one that this module was loaded from. */
  url?: string | URL;
  /** An API key, with which the stream makes its own session. Not for public pages. */
  key?: string;
  /** A session that your backend made. The page then needs no key. */
  session?: { id: string; token: string };
  options?: Options;
  /** `auto`, the default, tries WebRTC and then WebSocket. */
  transport?: "auto" | Transport;
}

export interface Status {
  /**
   * `waiting` is for the video: it has not started, is damaged, or it or its camera has ended.
   * `failed` and `stopped` are the end. From every other state it goes on by itself.
   */
  state: "connecting" | "live" | "waiting" | "reconnecting" | "failed" | "stopped";
  transport: Transport | null;
  error: Error | null;
}

export interface PairedFrame {
  result: Result;
  /** The very frame that the result describes. It is closed when the listener returns. */
  image: ImageBitmap;
  /** From the frame's capture to its result's arrival. */
  delayMs: number;
  /** How many frames so far were passed over, by the service or for a page that was busy. */
  dropped: number;
}

export interface FaceStreamEvents {
  /** Each result, as soon as it arrives. */
  result: Result;
  /** A result together with its frame, for drawing. */
  frame: PairedFrame;
  /** A frame that the service refused, or an option given while it was away. It goes on. */
  problem: { status: number; detail: string };
  status: Status;
}

/**
 * The service's refusal: 401 for a bad key or token, 403 for an origin that it does not list,
 * 404 for a session that has ended, 409 for one that another publisher took, 503 when it is full.
 */
export class ServiceError extends Error {
  readonly status: number;
}

/** The corners of each triangle, as indices into a face's `mesh`. It needs no key. */
export function meshTriangles(url?: string | URL): Promise<[number, number, number][]>;

/** Streams a video that plays a camera or a file, from now until `stop`. */
export class FaceStream extends EventTarget {
  constructor(video: HTMLVideoElement, settings?: Settings);
  readonly status: Status;
  readonly sessionId: string | null;
  /** Changes these options and keeps the rest, also across reconnections. */
  configure(options: Options): Promise<void>;
  /** Follows the face in this box from the next frame. */
  follow(box: Box): Promise<void>;
  /** Every face in a still image. A session's token is not enough for this. */
  findFaces(image: Blob, options?: StillOptions): Promise<Result>;
  /** Deletes the session, unless a backend made it. The camera is the page's to stop. */
  stop(): void;
  addEventListener<Type extends keyof FaceStreamEvents>(
    type: Type,
    listener: (event: CustomEvent<FaceStreamEvents[Type]>) => void,
    options?: boolean | AddEventListenerOptions,
  ): void;
  addEventListener(...parameters: Parameters<EventTarget["addEventListener"]>): void;
}
